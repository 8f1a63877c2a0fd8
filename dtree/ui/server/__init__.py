"""The server around the pages: its addresses, start-up and memory."""
