/** Analyses the text of ALTER TABLE and RENAME TABLE, as far as it can matter to archived rows. */
package io.coldgate.plan.ddl;
