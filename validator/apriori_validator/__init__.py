"""The validator: is this result right?"""
