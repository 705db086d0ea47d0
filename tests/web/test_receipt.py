"""Checking and changing how an upload is read, in a real browser."""

from playwright.sync_api import expect

from tkdash.workspace.store import Workspace


def export(path, day, codes=(1, 1, 1, 0)):
    rows = [
        f"<b>T{tag}</b>;{day}/02/2026 10:0{n};{n},5;{code}"
        for n, code in enumerate(codes)
        for tag in "12"
    ]
    path.write_text("\n".join(["TagName;Time;Value;Quality", *rows]))
    return path


def test_choices_are_asked_changed_remembered_and_a_later_export_is_appended(user, tmp_path):
    page, workspace = user.page, Workspace(tmp_path / "workspace")
    user.drop(export(tmp_path / "=first.csv", "01"))
    user.sees("day or the month first")
    user.sees("<b>T1</b>;01/02/2026 10:00;0,5;1")
    user.press("Day first")
    user.sees("Read 4 rows of 2 tags, from 2026-02-01 10:00")
    user.sees("“0” is bad (× 2)")
    page.get_by_label("0 (2 readings)").check()
    user.sees("“0” is good (× 2)")
    page.get_by_label("Time step").fill("soon")
    page.get_by_label("Time step").press("Enter")
    user.sees("The time step must be a length of time")
    page.get_by_label("Time step").fill("")
    page.get_by_label("Time step").press("Enter")
    user.sees("Read 4 rows")
    assert not workspace.datasets.all()
    user.keep()

    page.get_by_role("link", name="tkdash").click()
    user.drop(export(tmp_path / "second.csv", "02"))
    user.sees("choices made for the last export")
    page.get_by_label("Where to keep it").select_option(label="Add to =first")
    user.keep()
    user.sees("8 rows of 2 tags, from 2026-02-01 10:00 to 2026-02-02 10:03")
    (dataset,) = workspace.datasets.all()
    assert workspace.frame(dataset.id)["<b>T1</b>"].tolist() == [0.5, 1.5, 2.5, 3.5] * 2
    assert len(list((tmp_path / "workspace" / "datasets").iterdir())) == 1
    assert not list((tmp_path / "workspace" / "uploads").iterdir())


def test_bad_files_get_a_message_and_leave_nothing(user, tmp_path):
    files = {
        "empty.csv": ("", "The file is empty"),
        "letter.txt": ("Dear all,\nall is well.", "no table of numbers"),
    }
    for name, (content, message) in files.items():
        (tmp_path / name).write_text(content)
        user.drop(tmp_path / name)
        user.sees(message)
        user.press("Discard")
        expect(user.page.locator("#drop-zone")).to_be_visible()
    assert not list((tmp_path / "workspace" / "uploads").iterdir())


def test_a_cancelled_upload_leaves_nothing(user, tmp_path):
    page, held = user.page, []
    page.route("**/uploads/*/0?offset=0", lambda route: held.append(route))
    user.drop(export(tmp_path / "a.csv", "13"))
    while not held:
        page.wait_for_timeout(50)
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.click("#upload-cancel")
    assert not list((tmp_path / "workspace" / "uploads").iterdir())


def test_files_dragged_in_together_are_merged(user):
    files = user.page.evaluate_handle("""() => {
        const files = new DataTransfer();
        files.items.add(new File(["Time,Value\\n2026-03-13 10:00,1"], "FIC1.csv"));
        files.items.add(new File(["Time,Value\\n2026-03-13 10:00,2"], "TIC2.csv"));
        return files;
    }""")
    user.page.dispatch_event("#drop-zone", "drop", {"dataTransfer": files})
    user.sees("of 2 tags")
    expect(user.page.locator("#tag-table")).to_contain_text("TIC2")
