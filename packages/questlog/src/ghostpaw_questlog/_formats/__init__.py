"""Other programs' files. Readers make `RecordDraft`s, and writers draw on `ExportContents`."""
