"""Which part still works, but badly. The daemon, `aim` and `doctor` all ask here, so they agree.

A symptom is only ever reported. None bears on a verdict, so nobody can shut the door by staging
one, and these limits are not among those that the audit log's hash covers.
"""
