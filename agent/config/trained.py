"""The trained files that a config can name. A bad one must show before anybody is checked."""

from agent.config.check import CheckSettings
from agent.eye.print_calibration import read_print_calibration
from agent.pulse.features import FEATURES
from models import pulse


def verify_trained_files(settings: CheckSettings) -> None:
    """Raises InputError or ModelError."""
    pulse.load(settings.pulse_parameters, FEATURES)
    if settings.print_calibration:
        read_print_calibration(settings.print_calibration)
