// Links inside our own markup. A plain link would reload the app, so its values are sent to the server,
// and query_params.py writes them to the URL. Pages are switched by Streamlit's own page links.
function requestQueryParams(values, page) {
  const pendingValues = tabState.queryRequest?.page === page ? tabState.queryRequest.values : {};
  const texts = Object.entries(values).map(([name, value]) => [name, String(value ?? "")]);
  tabState.queryRequest = { id: createId(), page, values: { ...pendingValues, ...Object.fromEntries(texts) } };
}

// The URL's parameters, including those that the server has yet to write.
function getQueryParams() {
  const values = { ...Object.fromEntries(new URLSearchParams(location.search)), ...tabState.queryRequest?.values };
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value));
}

// A null value removes a parameter. Without `rerun`, the values wait for the tab's next message.
function setQueryParams(values, { rerun = true } = {}) {
  requestQueryParams(values, connection.config.page);
  if (rerun) sendState();
  else saveTabState();
}

window.dtree = { getQueryParams, setQueryParams };

function handlePageChange(page) {
  if (tabState.queryRequest?.page !== page) tabState.queryRequest = null;
  scrollPageToTop();
}

// `href` is PAGE?QUERY#FRAGMENT. An empty PAGE is the current one, and "." is Draw.
function followLink(href) {
  const { searchParams, hash } = new URL(href, location.href);
  const path = href.split(/[?#]/)[0];
  const page = path ? path.replace(/^[./]+/, "") : connection.config.page;
  if (searchParams.toString()) requestQueryParams(Object.fromEntries(searchParams), page);
  importFragment(hash);
  sendState();
  if (page !== connection.config.page) {
    document.querySelectorAll(".st-key-navigation a")[connection.config.pages.indexOf(page)].click();
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".view a[href]:not([download], [target])");
  const href = link?.getAttribute("href");
  const isExternal = /^[a-z]+:/i.test(href);
  if (!link || isExternal || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  followLink(href);
});

window.addEventListener("popstate", () => {
  tabState.queryRequest = null;
  saveTabState();
});
