/** Reads the syntax trees of ALTER TABLE and RENAME TABLE, as far as they can matter to archived rows. */
package io.coldgate.plan.ddl;
