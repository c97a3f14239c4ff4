-- The image has made the account, with every privilege on `app`.
GRANT SELECT, SHOW VIEW, TRIGGER, EVENT, PROCESS ON *.* TO coldgate;
