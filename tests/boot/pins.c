// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// A Pi's pins for a guest that has none, handed to the kernel's own leds-gpio as the overlay does.
// Each change of level is logged with its time on the monotonic clock.

#include <linux/gpio/driver.h>
#include <linux/gpio/machine.h>
#include <linux/leds.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#define PINS(each) each(17, 0), each(27, 1), each(22, 2), each(23, 3), each(24, 4)
#define LED(gpio, index) {.name = "livegate-" #gpio}
#define WIRE(gpio, index) GPIO_LOOKUP_IDX("pins", gpio, NULL, index, GPIO_ACTIVE_HIGH)

static unsigned long levels;
module_param(levels, ulong, 0444);

static int get(struct gpio_chip *chip, unsigned int gpio)
{
	return test_bit(gpio, &levels);
}

static void set(struct gpio_chip *chip, unsigned int gpio, int level)
{
	if (get(chip, gpio) != !!level)
		printk(KERN_DEBUG "pin %u %d %llu\n", gpio, !!level, ktime_get_ns());
	assign_bit(gpio, &levels, level);
}

static int output(struct gpio_chip *chip, unsigned int gpio, int level)
{
	set(chip, gpio, level);
	return 0;
}

static struct gpio_chip chip = {
	.label = "pins", .base = -1, .ngpio = 28, .get = get, .set = set, .direction_output = output,
};
static struct gpiod_lookup_table wires = {.dev_id = "leds-gpio", .table = {PINS(WIRE), {}}};
static const struct gpio_led leds[] = {PINS(LED)};
static const struct gpio_led_platform_data head = {.num_leds = ARRAY_SIZE(leds), .leds = leds};

static int __init start(void)
{
	int error = gpiochip_add_data(&chip, NULL);

	if (error)
		return error;
	gpiod_add_lookup_table(&wires);
	return PTR_ERR_OR_ZERO(platform_device_register_data(NULL, "leds-gpio", PLATFORM_DEVID_NONE,
							     &head, sizeof(head)));
}
module_init(start);

MODULE_DESCRIPTION("Pins for livegate's LEDs");
MODULE_LICENSE("GPL"); // the GPIO interface is open to no other
