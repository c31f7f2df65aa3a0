"""A Raspberry Pi door: CSI and USB cameras, and LEDs on the kernel's LED class."""
