"""The commands: parse, call the core, print. Each imports what it needs, so help is quick."""
