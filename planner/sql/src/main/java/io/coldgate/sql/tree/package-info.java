/**
 * The syntax tree of a statement. Each node keeps its span of the text, so a rewrite changes only what it must. The nodes
 * know nothing of columns or types, which the binder adds.
 */
package io.coldgate.sql.tree;
