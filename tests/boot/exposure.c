// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// Gives /dev/video0, which is vivid, a webcam's exposure controls. They only hold their values.

#include <linux/fs.h>
#include <linux/module.h>
#include <media/v4l2-ctrls.h>
#include <media/v4l2-dev.h>

// As on most webcams, "aperture priority" is the only automatic mode.
#define ABSENT_MODES (BIT(V4L2_EXPOSURE_AUTO) | BIT(V4L2_EXPOSURE_SHUTTER_PRIORITY))

static int __init start(void)
{
	struct file *camera = filp_open("/dev/video0", O_RDONLY, 0);
	struct v4l2_ctrl_handler *controls;

	if (IS_ERR(camera))
		return PTR_ERR(camera);
	controls = video_devdata(camera)->ctrl_handler;
	v4l2_ctrl_new_std_menu(controls, NULL, V4L2_CID_EXPOSURE_AUTO,
			       V4L2_EXPOSURE_APERTURE_PRIORITY, ABSENT_MODES,
			       V4L2_EXPOSURE_APERTURE_PRIORITY);
	v4l2_ctrl_new_std(controls, NULL, V4L2_CID_EXPOSURE_ABSOLUTE, 3, 2047, 1, 156);
	v4l2_ctrl_new_std(controls, NULL, V4L2_CID_AUTO_WHITE_BALANCE, 0, 1, 1, 1);
	filp_close(camera, NULL);
	return controls->error;
}
module_init(start);

MODULE_DESCRIPTION("Exposure controls for vivid");
MODULE_LICENSE("GPL");
