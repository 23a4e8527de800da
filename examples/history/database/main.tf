# Stayed as it was. Each release is a job: a plan, then an apply. One release has a migration that fails.
variable "endpoint" {}
variable "release" {}

variable "migration" {
  default = "sleep 3"
}

resource "time_sleep" "snapshot" {
  create_duration = "6s"
  triggers        = { release = var.release }
}

resource "null_resource" "migration" {
  triggers = { snapshot = time_sleep.snapshot.id }
  provisioner "local-exec" {
    command = var.migration
  }
}

resource "time_sleep" "replica" {
  count           = 3
  create_duration = "2s"
  triggers        = { migration = null_resource.migration.id }
}
