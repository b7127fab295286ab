"""Walking an operator's arguments. torch's own pytrees would take half of the stand-in's time."""


def leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list | tuple):
        return [value]
    return [leaf for each in value for leaf in leaves(each)]


def mapped(change, value):
    if isinstance(value, dict):
        return {name: mapped(change, each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)([mapped(change, each) for each in value])
    return change(value)
