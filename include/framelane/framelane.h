/* framelane: camera frames through a GPU. With calibration.h, rig.h and rig_file.h, the headers
 * below are the whole binary interface.
 * SPDX-License-Identifier: Apache-2.0
 *
 * Rules that hold for every declaration:
 *  - A call that can fail returns a status; fl_last_error() then gives the message.
 *  - Whoever allocates frees: each handle goes back through its own _release call, which accepts
 *    NULL. Handles may be released in any order.
 *  - Calls may come from any thread, also at once on one handle, unless a comment says otherwise.
 *  - A struct that starts with `struct_size` may grow. Fill it with its _init call, passing your
 *    sizeof, and then set the fields you care about. The library keeps no pointer into it.
 *  - The library works in each GPU's primary context and leaves the caller's current context as it
 *    found it. It installs no signal handler and prints nothing.
 *  - In a forked child, calls on the parent's sources and recorders give FL_ERROR_ARGUMENT.
 *  - Strings are UTF-8, sizes and pitches are bytes, timestamps are nanoseconds.
 */
#ifndef FRAMELANE_FRAMELANE_H
#define FRAMELANE_FRAMELANE_H

#include <framelane/base.h>
#include <framelane/develop.h>
#include <framelane/frame.h>
#include <framelane/gl.h>
#include <framelane/recorder.h>
#include <framelane/source.h>

#endif /* FRAMELANE_FRAMELANE_H */
