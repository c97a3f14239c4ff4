package io.coldgate.archive.catalog;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.core.json.Json;
import java.util.List;

/** Reads the keys that the catalog stores as JSON arrays. They are values, and never reach SQL as text. */
final class StoredKeys {
    private StoredKeys() {}

    static List<Object> parse(byte[] json) {
        return Json.read(json, new TypeReference<List<Object>>() {}, "a key in the catalog").stream()
                .map(Json::storedValue)
                .toList();
    }
}
