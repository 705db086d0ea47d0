"""What is kept between runs: data sets in Parquet, models in files, both listed in SQLite."""
