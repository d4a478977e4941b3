import os
import time
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from harness.model_api import ModelApi
from harness.night import Night
from harness.ntfy import Ntfy
from harness.phone import Phone
from harness.subscriber import Subscriber
from harness.world import MOSQUITTO, World
from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def owned():
    """Closes whatever it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def world(tmp_path, owned):
    return owned(World(tmp_path))


@pytest.fixture
def spanish(tmp_path, owned):
    return owned(World(tmp_path, "es"))


@pytest.fixture
def newcomer(tmp_path, owned):
    """An empty vault, and no home yet."""
    return owned(World(tmp_path, furnished=False))


@pytest.fixture
def phone(owned):
    return owned(Phone())


@pytest.fixture
def ntfy(tmp_path, owned):
    if not (program := os.environ.get("SERENO_TEST_NTFY")):
        pytest.skip("set SERENO_TEST_NTFY to the program")
    return lambda **options: owned(Ntfy(program, tmp_path / "ntfy", **options))


@pytest.fixture(params=["mosquitto", "embedded"])
def engine(request):
    if request.param == "mosquitto" and not MOSQUITTO:
        pytest.skip("Mosquitto is not installed")
    return request.param


@pytest.fixture
def subscribe(owned):
    return lambda world, topic="#": owned(Subscriber(world.sereno("bus").stdout, topic)).ready()


@pytest.fixture
def workspace(world):
    return Workspace.open(Home(str(world.home)))


@pytest.fixture
def zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield use
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def night_of(monkeypatch):
    nights = []

    def begin(world, start=None):
        for name, value in world.env.items():
            monkeypatch.setenv(name, value)
        nights.append(Night(world, start))
        return nights[-1]

    yield begin
    for each in nights:
        each.restart()


@pytest.fixture
def night(world, night_of):
    return night_of(world)


@pytest.fixture
def api(owned):
    return owned(ModelApi())
