"""Does a sensor's upload fit in one 64 KiB message after gzip?

Usage: python3 fits.py READINGS PHOTO_BYTES
"""

import random
import subprocess
import sys

LIMIT = 65_536

readings, photo_bytes = int(sys.argv[1]), int(sys.argv[2])

sensor = random.Random(0)
log = "".join(f"{60 * i},temperature,{20 + 2 * sensor.random():.1f}\n" for i in range(readings))
photo = random.Random(1).randbytes(photo_bytes)  # like a JPEG, it does not compress

upload = log.encode() + photo
size = len(subprocess.check_output(["gzip", "-n"], input=upload))
print(size, "bytes")
print("yes" if size <= LIMIT else "no")
