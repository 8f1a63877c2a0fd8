"""Selecting a file reruns the page, and that rerun must not cancel the upload."""

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from dtree.ui import streamlit_internals


def test_the_reply_with_upload_urls_survives_the_start_of_a_run():
    streamlit_internals.retain_upload_responses()
    message = ForwardMsg()
    message.file_urls_response.response_id = "upload"
    queue = ForwardMsgQueue()
    queue.enqueue(message)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [message]
