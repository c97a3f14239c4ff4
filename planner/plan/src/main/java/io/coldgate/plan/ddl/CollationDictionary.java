package io.coldgate.plan.ddl;

import java.util.Optional;

/** What the server says of collations, for one table. Calls block. */
public interface CollationDictionary {
    String tableCollation();

    /** The default of the table's schema. */
    String schemaCollation();

    /** Empty if the server does not know the character set. */
    Optional<String> defaultCollation(String charset);

    /** The most bytes that a character takes; 0 if the server does not know the character set. */
    int maxCharacterBytes(String charset);
}
