// The scripts' only dependencies on Streamlit's markup. tests/ui/test_selectors.py checks each test id.
const streamlitApp = document.querySelector('[data-testid="stApp"]');
const UPLOADER_SELECTOR = '[data-testid="stFileUploader"]';

function isConnected() {
  return streamlitApp.dataset.testConnectionState === "CONNECTED";
}

function onReconnect(callback) {
  const observer = new MutationObserver(() => isConnected() && callback());
  observer.observe(streamlitApp, { attributeFilter: ["data-test-connection-state"] });
}

function scrollPageToTop() {
  document.querySelector('[data-testid="stMain"], [data-testid="stAppScrollToBottomContainer"]')?.scrollTo(0, 0);
}

// Streamlit's modal "Connection error" dialog would cover the canvas, which works offline.
function closeConnectionDialog() {
  if (!isConnected()) document.querySelector('[data-testid="stDialog"] button[aria-label="Close"]')?.click();
}
new MutationObserver(closeConnectionDialog).observe(document.body, { childList: true, subtree: true });
