"""The search: prefix classes, the splitter and the engine."""
