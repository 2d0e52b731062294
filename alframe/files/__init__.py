"""What is kept on disk: journals, classifiers, and components as plain data."""
