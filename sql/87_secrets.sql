-- A secret exists only as long as the row that refers to it. There is no foreign key, because
-- backups have those rows without their secrets.
ALTER TABLE psr.secret ALTER added_by SET DEFAULT (psr.me()).name;

CREATE OR REPLACE FUNCTION psr.delete_secret() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    DELETE FROM psr.secret WHERE id = OLD.secret_id AND id IS DISTINCT FROM NEW.secret_id;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION psr.delete_secret IS 'Trigger: deletes a secret that was removed or replaced.';

CREATE OR REPLACE TRIGGER delete_secret AFTER DELETE OR UPDATE OF secret_id ON psr.sync_source
FOR EACH ROW EXECUTE FUNCTION psr.delete_secret();
CREATE OR REPLACE TRIGGER delete_secret AFTER DELETE ON psr.digest_recipient
FOR EACH ROW EXECUTE FUNCTION psr.delete_secret();
