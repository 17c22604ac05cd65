"""The study of finders of whole targets, and what tells such a finder from a detector of lone features."""
