"""Reading and writing CSV files and workbooks, and selecting their target and features."""
