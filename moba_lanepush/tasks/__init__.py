"""What users describe: tasks, scenarios, boards and rules, in plain Python."""
