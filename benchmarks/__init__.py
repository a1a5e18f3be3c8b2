"""Speed, memory and accuracy. docs/figures.md gives each command."""
