from setuptools import find_packages, setup

setup(
    packages=[*find_packages(exclude=["benchmarks*", "tests*"]), "causalops.fixtures"],
    package_dir={"causalops.fixtures": "fixtures"},
)
