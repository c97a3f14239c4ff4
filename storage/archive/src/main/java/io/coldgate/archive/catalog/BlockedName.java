package io.coldgate.archive.catalog;

import io.coldgate.core.table.TableName;

/**
 * A name that a running statement may make lead to an archived table. Gateways hold back what uses it until that has ended.
 *
 * @param reads whether reads are held back as well as writes
 */
public record BlockedName(TableName name, boolean reads) {}
