"""The program `NuSMV`, from the library that pynusmv embeds. No registry has the program itself."""

import ctypes
import os
import sys
import sysconfig

library = ctypes.CDLL(os.path.join(sysconfig.get_path("platlib"), "lib", "libdependencies.so"))
arguments = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv))
status = ctypes.c_int()
library.NuSMVCore_init_data()
library.NuSMVCore_init(None, 0)
library.NuSMVCore_init_cmd_options()
library.NuSMVCore_main(len(sys.argv), arguments, ctypes.byref(status))
sys.exit(status.value)
