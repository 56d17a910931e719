"""The cases of `benchmarks.isolation` for the tools that plan meals."""

from benchmarks.isolation.case import LONGER, call, case, upload

DIET = {"allergies": [], "calories": 2000, "sodium_mg": 2300}


@case("nutrition.save_profile", 1000, 14_300, LONGER)
def save_profile(rig, user, size):
    yield
    call(user, "nutrition.save_profile", allergies=["soy"] * size)


@case("nutrition.get_profile", 1000, 14_300, LONGER)
def get_profile(rig, user, size):
    yield
    call(user, "nutrition.save_profile", allergies=["soy"] * size)
    call(user, "nutrition.get_profile")


@case("nutrition.seasonal_ingredients", 100, 100_001, "rows")
def seasonal_ingredients(rig, user, size):
    lines = "".join(f"Food {n},{n % 900},{n % 50},soy,1-6\n" for n in range(size))
    upload(user, "ingredients.csv", f"name,kcal,sodium_mg,allergens,months\n{lines}".encode())
    yield
    call(user, "nutrition.seasonal_ingredients", month=5)


@case("nutrition.check_meals", 500, 6000, LONGER)
def check_meals(rig, user, size):
    yield
    call(user, "nutrition.check_meals", days=[{f"Food {n}": 100 for n in range(size)}], **DIET)
