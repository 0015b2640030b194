import pytest

from amasker_vehicle.control.messages import SeatChange
from amasker_vehicle.control.switches import Switches
from amasker_vehicle.engine.audience import audience
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.vehicle.decoder import Decoder

KEY = "Vehicle.Cabin.Key"


class Car:
    """A taxi with one button."""

    def __init__(self, button, *settings):
        self.layout = load_layout("taxi", [f'vehicle.buttons=[{{signal="{KEY}", {button}}}]', *settings])
        self.decoder = Decoder(self.layout.vehicle)
        self.switches = Switches(self.layout, Controls.from_layout(self.layout))

    def send(self, *positions, at_s=0.0):
        for pressed in positions:
            self.decoder.take_values({KEY: pressed}, at_s, "test")
        for event in self.decoder.take_buttons():
            self.switches.press(event)

    def plan(self, at_s=0.0):
        return audience(self.layout, Controls(self.switches.controls.seats, vehicle=self.decoder.state(at_s)))


def test_a_zones_button_makes_all_of_it_private_first_and_no_newcomer_can_turn_that_round():
    car = Car('action="privacy", zone="Rear"')
    car.switches.set_seats(("rear_left",), SeatChange(private=False))
    car.switches.set_seats(("driver",), SeatChange(zone="rear"))
    car.send(False, True)
    assert car.plan().private == (False, False, True, True)
    car.send(False, True)
    assert not any(car.plan().private)


def test_a_button_calls_a_preset():
    car = Car('action="preset", preset="QUIET"', 'presets=[{name="quiet", private=["cab", "front"]}]')
    car.send(False, True)
    assert car.plan().private == (True, True, False, False)


def test_the_intercom_is_open_only_while_its_button_is_known_to_be_held():
    car = Car('action="intercom", zone="rear", fresh_s=1')

    def open_at(time_s):
        plan = car.plan(time_s)
        assert plan.masked[2][1] and plan.relayed[2][0] == plan.relayed[0][3] == (not plan.masked[2][0])
        return plan.relayed[2][0]

    car.send(True)  # stuck since the start
    assert not open_at(0)
    car.send(False, True)
    assert open_at(0.9) and not open_at(1.1)
    car.send(True, at_s=2)
    assert open_at(2)
    car.send(False, at_s=2.1)
    assert not open_at(2.1)


def test_the_intercom_does_not_open_a_private_driver():
    car = Car('action="intercom", seat="rear_left"', "seats.driver.private=true")
    car.send(False, True)
    plan = car.plan()
    assert plan.relayed[2][0] and plan.masked[0][2] and not plan.relayed[0][2]


@pytest.mark.parametrize(
    ("button", "presets", "message"),
    [
        ('action="privacy", zone="raer"', "", "did you mean 'rear'"),
        ('action="privacy", zone="rear", seat="driver"', "", "a `seat` or a `zone`"),
        ('action="preset"', "", "needs a `preset`"),
        ('action="preset", preset="quiet"', "", "unknown preset 'quiet'"),
        ('action="intercom", zone="cab"', "", "must name a passenger's"),
        ('action="intercom", zone="rear", latching=true', "", "cannot be latching"),
        ('action="mute"', '{name="a"}, {name="A"}', "two presets are named"),
        ('action="mute"', '{name="a", private="back"}', "unknown seat or zone 'back'"),
        ('action="mute"', '{name="a", zones={x="rear"}}', "unknown seat 'rear'"),
        ('action="mute"', '{name="a", zones={x="driver", y="Driver"}}', "places driver twice"),
    ],
)
def test_a_mistake_in_a_button_or_a_preset_is_named(button, presets, message):
    with pytest.raises(InputError, match=message):
        Car(button, f"presets=[{presets}]")
