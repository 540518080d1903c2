"""The groups of op types that several packages ask about."""

# A run fails unless these are fed.
REQUIRED_INPUTS = frozenset({"Placeholder", "PlaceholderV2"})
PLACEHOLDERS = REQUIRED_INPUTS | {"PlaceholderWithDefault"}
EXAMPLE_PARSERS = frozenset({"ParseExample", "ParseExampleV2", "ParseSingleExample"})

VARIABLE_OPS = frozenset({"Variable", "VariableV2", "VarHandleOp"})
ASSIGNMENTS = frozenset({"Assign", "AssignVariableOp"})

CALL_OPS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
BRANCHES = frozenset({"If", "StatelessIf", "Case", "StatelessCase"})
LOOPS = frozenset({"While", "StatelessWhile"})
FUNCTIONAL_OPS = CALL_OPS | BRANCHES | LOOPS

# What v1 branches and loops are made of.
SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGES = frozenset({"Merge", "RefMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
EXITS = frozenset({"Exit", "RefExit"})
NEXT_ITERATIONS = frozenset({"NextIteration", "RefNextIteration"})
LOOP_PARTS = ENTERS | EXITS | MERGES | NEXT_ITERATIONS | {"LoopCond"}

# For each op that forwards a ref, the one that forwards a value.
WITHOUT_REFS = {
    f"Ref{name}": name for name in ("Identity", "Switch", "Merge", "Enter", "Exit", "NextIteration")
}
