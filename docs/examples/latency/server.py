"""A web server with one worker, which takes about 4 ms a request."""

import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.004)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


HTTPServer.request_queue_size = 1024
HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
