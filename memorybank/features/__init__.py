"""A file or a folder for each thing that a user does. Each returns a report and never prints.

They are not directly below `memorybank`, where `memorybank.update` and its like are the API's functions.
"""
