"""Lists a library's screens, tags, directories and versions, in any store."""
