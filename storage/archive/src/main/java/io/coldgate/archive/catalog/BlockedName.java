package io.coldgate.archive.catalog;

import io.coldgate.core.table.TableName;

/**
 * A name that running DDL may connect to an archived table, such as a view that is being created. Gateways hold back
 * statements that use the name until the DDL has ended.
 *
 * @param reads whether reads are held back as well as writes
 */
public record BlockedName(TableName name, boolean reads) {}
