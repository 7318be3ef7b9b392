-- Every run asks for the accepted versions, which are few.
CREATE INDEX datasets_accepted ON datasets (id, accepted) WHERE accepted IS NOT NULL
