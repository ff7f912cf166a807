"""For each name in the manual, and each kind of statement, a function that draws a program.

It returns an expression, or else statements that set `r`.
"""

RECIPES = {}


def recipe(names):
    def register(function):
        RECIPES.update(dict.fromkeys(names.split(), function))
        return function

    return register
