"""This feature makes charts, PDF reports and spreadsheets from earlier results."""
