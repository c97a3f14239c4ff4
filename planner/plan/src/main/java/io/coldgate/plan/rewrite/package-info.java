/** Rewrites that bring an archived table into the open: they expand views, merge derived tables and replace _rowid. */
package io.coldgate.plan.rewrite;
