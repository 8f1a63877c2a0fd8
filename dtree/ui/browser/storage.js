// Web Storage throws if it is full or disabled. These functions report that by their result instead.
function readStorage(storageName, key) {
  try {
    return window[storageName].getItem(key) ?? "";
  } catch {
    return "";
  }
}

function writeStorage(storageName, key, text) {
  try {
    window[storageName].setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

function readJsonStorage(storageName, key, fallback) {
  try {
    return JSON.parse(readStorage(storageName, key)) ?? fallback;
  } catch {
    return fallback;
  }
}
