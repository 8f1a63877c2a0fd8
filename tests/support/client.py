"""A client without a browser. It speaks Streamlit's protocol, and holds the state that sync.js would."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

from dtree.digits.samples import Sample
from dtree.ui.browser_state import BrowserState
from tests.support.browser import Server

RECEIVE_TIMEOUT_SECONDS = 300


class Client:
    def __init__(self, server: Server, socket: ClientConnection) -> None:
        self.server = server
        self.socket = socket
        self.page = ""
        self.query = ""
        self.page_hash = ""
        self.session = ""
        self.browser_state = asdict(BrowserState(samples=""))
        self.ids: dict[str, str] = {}  # of the widgets, by key
        self.fragment_ids: dict[str, str] = {}  # of the fragment that holds each widget, by key
        self.elements: list = []  # of the last run
        self.tab_labels: list[str] = []  # of the last run
        self.cached_messages: dict[str, ForwardMsg] = {}  # large ones, which a browser is sent only once
        self.n_errors = 0

    def run(self, *widgets: WidgetState, state_key: str = "browser-state") -> str | None:
        """Request a run, wait until it has finished, and return the answer on the page.

        The browser's state is sent through the component `state_key`. Only its fragment runs, if it has one.
        """
        message = BackMsg()
        request = message.rerun_script
        request.page_name = self.page
        request.query_string = self.query
        request.cached_message_hashes.extend(self.cached_messages)
        request.widget_states.widgets.extend(widgets)
        if state_key in self.ids:
            self.browser_state["sequence"] += 1
            state = json.dumps({"state": self.browser_state})
            request.widget_states.widgets.add(id=self.ids[state_key], json_value=state)
            request.fragment_id = self.fragment_ids[state_key]
            if request.fragment_id:
                request.page_script_hash = self.page_hash
        self.socket.send(message.SerializeToString())
        while not _is_end_of_run(self._receive_message()):
            pass
        return next((element.text.body for element in self.elements if element.HasField("text")), None)

    def _receive_message(self) -> ForwardMsg:
        message = ForwardMsg.FromString(self.socket.recv(RECEIVE_TIMEOUT_SECONDS))
        if message.HasField("ref_hash"):
            message = self.cached_messages[message.ref_hash]
        elif message.metadata.cacheable:
            self.cached_messages[message.hash] = message
        if message.HasField("new_session"):
            self.session = message.new_session.initialize.session_id
            self.elements = []
            self.tab_labels = []
        if message.HasField("page_info_changed"):
            self.query = message.page_info_changed.query_string
        if message.HasField("navigation"):
            self.page_hash = message.navigation.page_script_hash
            self.ids.pop("result", None)
        if message.delta.add_block.HasField("tab"):
            self.tab_labels.append(message.delta.add_block.tab.label)
        if message.delta.add_block.HasField("tab_container"):
            self.ids["tabs"] = message.delta.add_block.tab_container.id
        element = message.delta.new_element
        if element_type := element.WhichOneof("type"):
            self.elements.append(element)
            if element_type == "exception":
                self.n_errors += 1
            if element_id := getattr(getattr(element, element_type), "id", ""):
                key = "uploader" if element_type == "file_uploader" else element_id.split("-", 2)[2]
                self.ids[key] = element_id
                self.fragment_ids[key] = message.delta.fragment_id
        return message

    def navigate_to(self, page: str, query: str = "") -> str | None:
        self.page = page
        self.query = query
        return self.run()

    def open_tab(self, label: str) -> None:
        self.run(WidgetState(id=self.ids["tabs"], string_value=label))

    def draw_strokes(self, strokes: Sequence[np.ndarray]) -> str | None:
        """As in a browser, this reruns only the result on Draw."""
        self.browser_state["drawings"] = {"draw": [stroke.tolist() for stroke in strokes]}
        self.browser_state["selection_version"] += 1
        return self.run(state_key="result" if "result" in self.ids else "browser-state")

    def add_sample(self, sample: Sample) -> str | None:
        self.browser_state["samples"] += sample.json_line
        self.browser_state["samples_version"] += "+"
        return self.run()

    def upload_files(self, files: dict[str, bytes]) -> str | None:
        request = BackMsg()
        request.file_urls_request.session_id = self.session
        request.file_urls_request.file_names.extend(files)
        self.socket.send(request.SerializeToString())
        while not (message := self._receive_message()).HasField("file_urls_response"):
            pass
        state = WidgetState(id=self.ids["uploader"])
        with requests.Session() as http:
            http.trust_env = False
            cookies = http.get(f"{self.server.url}_stcore/health").cookies
            http.headers["X-Xsrftoken"] = cookies["_streamlit_xsrf"]
            for (name, data), urls in zip(files.items(), message.file_urls_response.file_urls, strict=True):
                http.put(self.server.url + urls.upload_url.lstrip("/"), files={name: data}).raise_for_status()
                state.file_uploader_state_value.uploaded_file_info.add(
                    name=name, size=len(data), file_id=urls.file_id, file_urls=urls
                )
        return self.run(state)


def _is_end_of_run(message: ForwardMsg) -> bool:
    return message.HasField("script_finished") and message.script_finished != message.FINISHED_EARLY_FOR_RERUN


@contextmanager
def connect_client(server: Server) -> Iterator[Client]:
    url = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    with connect(url, max_size=None, max_queue=None, proxy=None, open_timeout=60) as socket:
        client = Client(server, socket)
        client.run()
        yield client
