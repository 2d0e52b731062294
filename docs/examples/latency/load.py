"""Sends 80 requests at random times, and prints the 95th percentile of their latency in ms."""

import asyncio
import itertools
import json
import random
import statistics
import sys
import time


async def request(port, delay):
    await asyncio.sleep(delay)
    began = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET / HTTP/1.0\r\n\r\n")
    await reader.read()
    writer.close()
    return 1000 * (time.perf_counter() - began)


async def main(port, rate):
    delays = itertools.accumulate(random.expovariate(rate) for _ in range(80))
    latencies = await asyncio.gather(*(request(port, delay) for delay in delays))
    print(json.dumps({"latency": statistics.quantiles(latencies, n=20)[-1]}))


asyncio.run(main(int(sys.argv[1]), float(sys.argv[2])))
