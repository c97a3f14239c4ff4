/** Decides how a read is answered: whether it can take the merge path, and what the stage path hands to MySQL. */
package io.coldgate.plan.path;
