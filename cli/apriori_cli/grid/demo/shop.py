"""An invented shop for the demo: each basket is a meal or two, with gaps, and some things on the side."""

import random

_SEED = 2024
_BASKETS = 50_000
_MEALS = {
    "spaghetti, tomato sauce, parmesan, minced beef, garlic, red wine": 9,
    "bread, butter, jam, coffee, orange juice, eggs": 12,
    "tortillas, avocado, black beans, salsa, lime, cheddar": 6,
    "flour, sugar, eggs, butter, baking powder, vanilla": 5,
    "burger buns, minced beef, cheddar, ketchup, lettuce, beer": 7,
    "rice, chicken, coconut milk, curry paste, ginger, lime": 6,
    "oats, milk, bananas, honey, yogurt": 10,
    "diapers, baby wipes, baby food, beer": 4,
    "crisps, beer, peanuts, cola, frozen pizza": 7,
    "lettuce, tomatoes, cucumber, feta, olives, olive oil": 8,
    "salmon, potatoes, lemon, dill, white wine": 4,
    "tea, biscuits, milk, lemon": 6,
}
_ON_THE_SIDE = (
    "milk, bread, bananas, apples, toilet paper, water, chocolate, onions, carrots, eggs, coffee, soap, "
    "toothpaste, ice cream, mushrooms, cat food, ham, grapes, batteries, flowers, newspaper, candles"
)
_CHANCE_OF_EACH_INGREDIENT = 0.75


def shop_baskets() -> list[list[str]]:
    chance = random.Random(_SEED)
    meals, popularity = [meal.split(", ") for meal in _MEALS], list(_MEALS.values())
    extras = _ON_THE_SIDE.split(", ")
    side_popularity = [1 / rank for rank in range(2, len(extras) + 2)]
    return [
        [
            ingredient
            for meal in chance.choices(meals, popularity, k=chance.choice((1, 1, 2, 3)))
            for ingredient in meal
            if chance.random() < _CHANCE_OF_EACH_INGREDIENT
        ]
        + chance.choices(extras, side_popularity, k=chance.randint(1, 4))
        for _ in range(_BASKETS)
    ]
