package io.coldgate.plan.testing;

import io.coldgate.plan.ddl.CollationDictionary;
import java.util.Optional;

/** A server on which every character set defaults to its {@code general_ci} collation. */
public record FakeCollations(String tableCollation) implements CollationDictionary {
    @Override
    public String schemaCollation() {
        return tableCollation();
    }

    @Override
    public Optional<String> defaultCollation(String charset) {
        return Optional.of(charset.equals("binary") ? charset : charset + "_general_ci");
    }

    @Override
    public int maxCharacterBytes(String charset) {
        return charset.equals("utf8mb4") ? 4 : 1;
    }
}
