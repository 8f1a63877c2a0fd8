"""The app: `streamlit run app.py`."""

import streamlit as st

from dtree.ui import shell
from dtree.ui.server.lifespan import manage_lifespan
from dtree.ui.server.middleware import MIDDLEWARE
from dtree.ui.server.session_expiry import register_session


def main() -> None:
    register_session()
    page = shell.select_page()
    with shell.wrap_page(page.url_path):
        page.run()


# Given a function, Streamlit sends every request through it, even a first one for /accuracy.
app = st.App(main, lifespan=manage_lifespan, middleware=MIDDLEWARE)

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a script
    main()
